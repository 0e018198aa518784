fn main() -> std::process::ExitCode {
    ventriloquist::main()
}
