fn main() -> std::process::ExitCode {
    ventriloquist::mcp_main()
}
