# Runs the driver's command, $1. Standard input is a socket to the harness, which cannot see some things from outside.
exec 3<&0 </dev/null
(
    while read -r _; do
        objects=none
        for kind in shm msg sem; do
            if { read -r _ && read -r _; } <"/proc/sysvipc/$kind"; then objects=some; fi
        done
        echo "$objects"
    done <&3 >&3 2>/dev/null &
)
times >&3
(eval "set --; $1") 3<&-
status=$?
times >&3
exit $status
