# Removes the sandbox in folder $1 once standard input closes, which it does however vent ends.
trap '' HUP INT TERM
read -r _

# What vent started is listed under groups/. What those started in turn has the marker.
signal() {
    found=1
    for file in "$1"/groups/*; do
        [ -e "$file" ] && kill -s "$2" -- "-${file##*/}"
    done
    for file in $(grep -lsxzF "VENT_SANDBOX=$1" /proc/[0-9]*/environ); do
        pid=${file#/proc/}
        kill -s "$2" "${pid%/environ}" && found=0
    done
    return $found
}

# TERM comes first because it lets the X server remove its socket.
signal "$1" TERM
tries=0
while [ $tries -lt 40 ] && signal "$1" CONT; do
    tries=$((tries + 1))
    sleep 0.05
done
while [ $tries -lt 80 ] && signal "$1" KILL; do
    tries=$((tries + 1))
    sleep 0.05
done
rm -rf -- "$1" || { sleep 1; rm -rf -- "$1"; }
