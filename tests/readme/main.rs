//! Runs the README's Rust sample. It changes the working folder, so it has a process of its own.

mod sample {
    include!("sample.rs");

    #[test]
    fn is_the_readmes_and_runs() -> zt::Result<()> {
        assert!(include_str!("../../README.md").contains(include_str!("sample.rs")));
        std::env::set_current_dir("..")?;
        main()
    }
}
