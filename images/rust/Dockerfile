ARG BASE
FROM ${BASE}
RUN install-packages cargo rustc rust-llvm cargo-mutants gcc libc6-dev
