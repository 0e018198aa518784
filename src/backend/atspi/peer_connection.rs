//! A connection straight to an app, past the bus daemon, for reading.
//!
//! It is written by hand because a walk is thousands of tiny calls. zbus writes each by itself and
//! shows each reply to every waiting caller; here they go out in batches.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::net::UnixStream;
use std::time::Instant;

use fnv::FnvHashMap;
use rustix::net::SendFlags;
use zbus::address::transport::{Transport, UnixSocket};

use super::bus::CALL_LIMIT;
use crate::backend::{Error, Result};

const METHOD_CALL: u8 = 1;
pub const METHOD_RETURN: u8 = 2;
const ERROR: u8 = 3;
/// About 80 calls.
const BATCH_BYTES: usize = 12_288;
const FIXED_HEADER: usize = 16;
/// The protocol's own limit.
const MAX_MESSAGE: usize = 128 << 20;

pub struct Call<'a> {
    pub path: &'a str,
    pub interface: &'a str,
    pub method: &'a str,
    pub signature: &'a str,
    pub body: &'a [u8],
}

#[derive(Default)]
pub struct Reply {
    /// The name of the error, if it is one.
    pub error: Option<String>,
    pub signature: String,
    pub body: Vec<u8>,
}

impl Call<'_> {
    pub fn encoded(&self, serial: u32) -> Vec<u8> {
        let mut bytes = vec![b'l', METHOD_CALL, 0, 1];
        bytes.extend([self.body.len() as u32, serial, 0].into_iter().flat_map(u32::to_le_bytes));
        for (code, kind, text) in [
            (1, b'o', self.path),
            (2, b's', self.interface),
            (3, b's', self.method),
            (8, b'g', self.signature),
        ] {
            bytes.resize(bytes.len().next_multiple_of(8), 0);
            bytes.extend([code, 1, kind, 0]);
            bytes.extend(&(text.len() as u32).to_le_bytes()[..if kind == b'g' { 1 } else { 4 }]);
            bytes.extend(text.bytes().chain([0]));
        }
        let fields = (bytes.len() - FIXED_HEADER) as u32;
        bytes[12..FIXED_HEADER].copy_from_slice(&fields.to_le_bytes());
        bytes.resize(bytes.len().next_multiple_of(8), 0);
        bytes.extend(self.body);
        bytes
    }
}

fn number(bytes: &[u8], at: usize) -> Option<usize> {
    Some(u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?) as usize)
}

/// Where the body of the message that starts the bytes begins, and where it ends.
fn extent(bytes: &[u8]) -> Option<(usize, usize)> {
    let start = (FIXED_HEADER + number(bytes, 12)?).next_multiple_of(8);
    Some((start, start + number(bytes, 4)?))
}

/// The reply, and the serial that it answers: 0 for a message that answers nothing.
fn decoded(message: &[u8]) -> Option<(u32, Reply)> {
    let mut reply = Reply { body: message.get(extent(message)?.0..)?.to_vec(), ..Reply::default() };
    let mut serial = 0;
    let mut at = FIXED_HEADER;
    let end = FIXED_HEADER + number(message, 12)?;
    while at < end {
        let &[code, _, kind, _] = message.get(at..)?.first_chunk()?;
        let (start, length) = match kind {
            b'u' => (at + 4, 4),
            b'g' => (at + 5, usize::from(*message.get(at + 4)?)),
            _ => (at + 8, number(message, at + 4)?),
        };
        let text =
            || Some(String::from_utf8_lossy(message.get(start..start + length)?).into_owned());
        match code {
            4 if message[1] == ERROR => reply.error = Some(text()?),
            5 => serial = number(message, start)? as u32,
            8 => reply.signature = text()?,
            _ => {}
        }
        at = (start + length + usize::from(kind != b'u')).next_multiple_of(8);
    }
    Some((serial, reply))
}

/// Signs in at an address that an app gave. In a container the same path can be another app's.
pub fn connect(address: &str, pid: u32) -> Option<UnixStream> {
    let address: zbus::Address = address.parse().ok()?;
    let Transport::Unix(socket) = address.transport() else { return None };
    let UnixSocket::File(path) = socket.path() else { return None };
    let mut stream = UnixStream::connect(path).ok()?;
    let peer = rustix::net::sockopt::socket_peercred(&stream).ok()?;
    (peer.pid.as_raw_nonzero().get() as u32 == pid).then_some(())?;
    stream
        .set_read_timeout(Some(CALL_LIMIT))
        .and(stream.set_write_timeout(Some(CALL_LIMIT)))
        .ok()?;
    let user: String = rustix::process::geteuid()
        .as_raw()
        .to_string()
        .bytes()
        .map(|digit| format!("{digit:02x}"))
        .collect();
    stream.write_all(format!("\0AUTH EXTERNAL {user}\r\n").as_bytes()).ok()?;
    let mut answer = String::new();
    BufReader::new((&stream).take(512)).read_line(&mut answer).ok()?;
    answer.starts_with("OK ").then_some(())?;
    stream.write_all(b"BEGIN\r\n").ok().map(|()| stream)
}

pub struct PeerConnection {
    stream: UnixStream,
    serial: u32,
    unsent: Vec<u8>,
    unread: Vec<u8>,
    /// The calls whose callers still wait, each with its reply once that has come.
    awaited: FnvHashMap<u32, Option<Reply>>,
    chunk: Box<[u8]>,
}

fn failed(error: &io::Error) -> Error {
    if error.kind() == io::ErrorKind::WouldBlock { Error::Busy } else { Error::AppGone }
}

impl PeerConnection {
    pub fn new(stream: UnixStream) -> Self {
        Self {
            stream,
            serial: 0,
            unsent: Vec::new(),
            unread: Vec::new(),
            awaited: FnvHashMap::default(),
            chunk: vec![0; 1 << 16].into(),
        }
    }

    /// The call goes out with a batch, or when a reply is next waited for.
    pub fn queue(&mut self, call: &Call) -> u32 {
        self.serial = self.serial.checked_add(1).unwrap_or(1);
        self.unsent.extend(call.encoded(self.serial));
        self.awaited.insert(self.serial, None);
        // The app can be answering while more calls are made ready. A failure shows in `reply`.
        if self.unsent.len() >= BATCH_BYTES {
            let sent = rustix::net::send(
                &self.stream,
                &self.unsent,
                SendFlags::DONTWAIT | SendFlags::NOSIGNAL,
            );
            self.unsent.drain(..sent.unwrap_or(0));
        }
        self.serial
    }

    pub fn forget(&mut self, serial: u32) {
        self.awaited.remove(&serial);
    }

    pub fn reply(&mut self, serial: u32, deadline: Instant) -> Result<Reply> {
        loop {
            if let Some(reply) = self.awaited.get_mut(&serial).and_then(Option::take) {
                return Ok(reply);
            }
            while !self.unsent.is_empty() {
                match self.stream.write(&self.unsent) {
                    Ok(count) => drop(self.unsent.drain(..count)),
                    Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                    Err(error) => return Err(failed(&error)),
                }
            }
            let left =
                deadline.checked_duration_since(Instant::now()).filter(|left| !left.is_zero());
            self.stream
                .set_read_timeout(Some(left.ok_or(Error::Busy)?))
                .map_err(|error| failed(&error))?;
            match self.stream.read(&mut self.chunk) {
                Ok(0) => return Err(Error::AppGone),
                Ok(count) => self.take_in(count).ok_or_else(|| {
                    Error::Unsupported("the app's answer is malformed".to_owned())
                })?,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(failed(&error)),
            }
        }
    }

    fn take_in(&mut self, count: usize) -> Option<()> {
        self.unread.extend(&self.chunk[..count]);
        let mut rest = &self.unread[..];
        while let Some((_, end)) = extent(rest) {
            (rest[0] == b'l' && end <= MAX_MESSAGE).then_some(())?;
            let Some((message, later)) = rest.split_at_checked(end) else { break };
            let (serial, reply) = decoded(message)?;
            if let Some(place) = self.awaited.get_mut(&serial) {
                *place = Some(reply);
            }
            rest = later;
        }
        self.unread.drain(..self.unread.len() - rest.len());
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn replies_that_zbus_writes_are_read_in_any_order_and_any_pieces() {
        let (ours, mut theirs) = UnixStream::pair().unwrap();
        let mut connection = PeerConnection::new(ours);
        let call = Call { path: "/a", interface: "a.b", method: "C", signature: "", body: &[] };
        let [first, second] = [(); 2].map(|()| connection.queue(&call));
        let asked = |serial: u32| {
            zbus::Message::method_call("/a", "C")
                .unwrap()
                .serial(serial.try_into().unwrap())
                .build(&())
                .unwrap()
        };
        let good =
            zbus::Message::method_return(&asked(first).header()).unwrap().build(&7_u32).unwrap();
        let bad = zbus::Message::error(&asked(second).header(), "a.b.Nope")
            .unwrap()
            .build(&"no")
            .unwrap();
        [bad.data().to_vec(), good.data().to_vec()]
            .concat()
            .chunks(5)
            .for_each(|piece| theirs.write_all(piece).unwrap());
        let deadline = Instant::now() + CALL_LIMIT;
        let reply = connection.reply(first, deadline).unwrap();
        assert_eq!((reply.error, &*reply.signature, &*reply.body), (None, "u", &[7, 0, 0, 0][..]));
        assert_eq!(connection.reply(second, deadline).unwrap().error.as_deref(), Some("a.b.Nope"));
        for length in 0..good.data().len() {
            assert!(decoded(&good.data()[..length]).is_none_or(|(_, reply)| reply.body.len() < 4));
        }
        drop(theirs);
        let third = connection.queue(&call);
        assert_eq!(connection.reply(third, deadline).err(), Some(Error::AppGone));
    }
}
