# compile.sh ARCHIVE OUT, in the workspace: builds a submitted tool, and keeps only its program.
tar -xf "$1" || exit
if command -v git >/dev/null && [ ! -e .git ]; then
    # Some builds put a commit or its date into their program.
    (
        export GIT_AUTHOR_DATE=2000-01-01T00:00:00Z GIT_COMMITTER_DATE=2000-01-01T00:00:00Z
        git config --global safe.directory "$PWD" && git init && git add . &&
            git -c user.name=tool -c user.email=tool@example.invalid commit -m tool
    ) >/dev/null 2>&1
fi
./compile.sh || exit
[ ! -f executable ] || cat executable >"$2/executable"
