#!/bin/sh
# install.sh FOLDER...: instantiates each project, and precompiles its dependencies.
set -eu
depot=${JULIA_DEPOT_PATH%%:*}
export JULIA_SSL_CA_ROOTS_PATH="$SSL_CERT_FILE" JULIA_PKG_PRECOMPILE_AUTO=0
[ -z "${JULIA_PKG_USE_CLI_GIT:-}" ] || install-packages git >/dev/null
mkdir -p "$depot" "$HOME/.julia/servers"
# Pkg looks for a server's token in its first depot.
ln -s "$HOME/.julia/servers" "$depot/servers"
for folder; do
    # A package that does not load is for the control test to name.
    julia --startup-file=no --color=no --project="$folder" -e '
        import Pkg
        try
            # Only tests need these. Beside the package, they get versions that suit it.
            haskey(ENV, "XREPOTEST_ADD") && (Pkg.develop(path="."); Pkg.add(split(ENV["XREPOTEST_ADD"])))
            Pkg.instantiate()
        catch problem
            showerror(stderr, problem)
            exit(1)
        end
        try Pkg.precompile(collect(keys(Pkg.project().dependencies))) catch end'
done
rm -rf "$depot/servers" "$depot/logs" "$depot/registries" "$depot/clones" "$depot/scratchspaces"
