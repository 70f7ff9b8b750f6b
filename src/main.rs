fn main() -> std::process::ExitCode {
    mlir_crash::main()
}
