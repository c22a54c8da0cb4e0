# proxy.sh HOST:PORT...: runs tinyproxy for these alone, until the harness's connection closes.
set -eu
printf 'Port 3128\nTimeout 3600\nMaxClients 500\nLogLevel Info\n' >/tmp/settings
printf 'Filter "/tmp/allowed"\nFilterType ere\nFilterURLs On\nFilterDefaultDeny Yes\n' >>/tmp/settings
# An empty list would let everything through.
echo '^$' >/tmp/allowed
for place; do
    host=$(echo "${place%:*}" | sed 's/[.]/[.]/g') port=${place##*:}
    # A tunnel's request names a host and a port, and a plain one a whole URL.
    printf '^%s:%s$\n^http://%s:%s/\n' "$host" "$port" "$host" "$port" >>/tmp/allowed
    [ "$port" != 80 ] || printf '^http://%s/\n' "$host" >>/tmp/allowed
done
tinyproxy -d -c /tmp/settings >/dev/null 2>&1 &
until grep -qs ':0C38 ' /proc/net/tcp /proc/net/tcp6; do
    kill -0 $!
    sleep 0.05
done
echo ready
cat >/dev/null
