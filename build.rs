fn main() {
    // SourceMod keeps pointers to our natives across a reload, so the library must stay mapped.
    // Windows has no such flag: there the extension pins itself when it loads.
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|os| os == "linux") {
        println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
    }
    // A crash report names the library by this, and a debugger matches its symbols by it.
    println!("cargo::rustc-cdylib-link-arg=-Wl,--build-id=sha1");
    println!("cargo::rerun-if-changed=build.rs");
}
