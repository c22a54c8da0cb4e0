# seal-layer.sh before|after DEPENDENCIES, in the repository's copy. `after` keeps the files that the install added
# to the copy, removes the rest of it, and fails if a line of $HOME/secrets is in anything that the layer holds.
set -eu
export LC_ALL=C
listing() {
    find . -type d \( -name __pycache__ -o -name .git \) -prune -o ! -type d -print0 |
        sort -z
}
if [ "$1" = before ]; then
    mkdir -p "$2"
    find . ! -type d -print0 | sort -z >"$HOME/before"
    exit
fi
listing | comm -z -13 "$HOME/before" - | tar --null --mode=u+rwX,go+rX,go-w -T - -cf "$2/added.tar"
cd /
rm -rf /work /tmp/* /var/tmp/*
find / -xdev -cnewer "$HOME/before" -type f -print0 >"$HOME/changed"
if [ -s "$HOME/secrets" ] && xargs -0 -r grep -lFf "$HOME/secrets" <"$HOME/changed" | grep .; then
    echo "The install wrote a credential into the files above."
    exit 1
fi
find "$2" ! -type l \( ! -perm -o+r -o -type d ! -perm -o+x \) -exec chmod o+rX {} +
wc -c <"$2/added.tar"
