ARG BASE
FROM ${BASE}
# rust-llvm has the coverage tools. lld links a small crate's tests in half the time of GNU ld.
RUN install-packages cargo rustc rust-llvm cargo-mutants gcc libc6-dev lld rust-analyzer rust-src rustfmt
