# The first process of a container. It runs each line that the harness sends, and ends the
# container when the harness goes away. It needs coreutils, findutils, tar and setpriv.
builder=$1 runner=$2 repo=$3 checkout=$4 processes=$5 log_end=$6
originals=$checkout/originals
control=/xrepotest/control
home=/home/tester
NL='
'
# The supervisor runs this far ahead of its jobs, so that hundreds of busy processes cannot starve it.
lead=19
# Loading a locale takes a small program longer than its work. Jobs get the image's own back.
image_locale=${LC_ALL:+LC_ALL=$LC_ALL}
export LC_ALL=C

as() {
    user=$1
    shift
    setpriv --reuid "$user" --regid "$user" --clear-groups --inh-caps=-all --no-new-privs "$@"
}

# add_user NAME ID HOME: ordinary code asks who is running it. The entry goes first, so no namesake hides it.
add_user() {
    printf '%s\n' "$1:x:$2:$2:$1:$3:/bin/sh" "$(cat /etc/passwd)" >/etc/passwd
    printf '%s\n' "$1:x:$2:" "$(cat /etc/group)" >/etc/group
}

prepare() {
    find /etc -xdev ! -type l -perm -o+w -exec chmod o-w {} +
    add_user builder "$builder" /xrepotest/cache/home
    add_user tester "$runner" $home
    renice -n "-$lead" -p $$ >/dev/null 2>&1
    mkdir -p "$control" /xrepotest/cache/home /xrepotest/cache/tmp /xrepotest/tools /xrepotest/stage "$repo" "$checkout"
    chown -R "$builder:$builder" /xrepotest/cache /xrepotest/tools /xrepotest/stage "$repo"
    chmod 700 "$control" /xrepotest/cache
    mkfifo "$control/ended"
    command -v setpriv tar find timeout >/dev/null && as "$builder" true
}

# receive SIZE PATH
receive() {
    [ -d "${2%/*}" ] || as "$builder" mkdir -p "${2%/*}"
    [ ! -L "$2" ] || rm "$2"
    head -c "$1" >"$2"
}

# receive_program SIZE PATH MODE
receive_program() {
    rm -rf "$2"
    receive "$1" "$2" && chmod "$3" "$2" && touch -d @0 "$2"
}

# unpack SIZE FOLDER
unpack() {
    head -c "$1" | {
        as "$builder" sh -c 'mkdir -p "$1" && tar -xmf - -C "$1"' sh "$2"
        unpacked=$?
        cat >/dev/null
        return $unpacked
    }
}

# sizes FOLDER: of each repository that comes with the image, in KiB.
sizes() {
    for folder in "$1"/*/; do
        [ ! -d "$folder" ] || du -sk --apparent-size --exclude=.git "$folder" || return
    done
}

# closed FOLDER...: those that the builder cannot read in full.
closed() {
    for folder; do
        if [ -d "$folder" ] && [ -n "$(as "$builder" find "$folder" ! -type l ! -readable -print -quit 2>&1)" ]; then
            echo "$folder"
        fi
    done
}

# adopt FOLDER: copy a repository from the image, which is read-only, and make it the builder's.
adopt() {
    tar -cf - -C "$1" --exclude=.git --mode=u+rwX,go+rX,go-w . | as "$builder" tar -xmf - -C "$repo"
}

# restore ARCHIVE: what an install added to the repository.
restore() {
    as "$builder" tar -xmf "$1" -C "$repo"
}

# send PATH MOST
send() {
    [ -f "$1" ] && head -c "$2" "$1"
}

# lend_repo FILL PROTECTED DEPENDENCY_TEST...: set the builder's files aside, and give the runner a copy at their path.
# Dependencies and the protected file are moved rather than copied. The folders above them are
# root's and sticky, so the runner can change its own entries there but cannot move these.
lend_repo() {
    # A workspace is a mount point, which cannot be set aside. It holds nothing but a locked program.
    if [ "$repo" = /workspace ]; then chmod 1777 "$repo" && : >"$checkout/stamp"; return; fi
    fill=$1 protected=$2
    shift 2
    [ ! -e "$protected" ] || set -- "$@" -o -samefile "$protected"
    (
        cd "$repo" &&
            find . ! -type l -perm -o+w -exec chmod o-w {} + , \( "$@" \) ! -path "*$NL*" -prune -print
    ) >"$control/moved" && mv "$repo" "$originals" || return
    set -- "$repo"
    while IFS= read -r path; do
        while path=${path%/*} && [ "$path" != . ]; do set -- "$@" "$repo/$path"; done
    done <"$control/moved"
    mkdir -p "$@" && chmod 1777 "$@" && move_listed "$originals" "$repo" && as "$runner" sh -c "$fill" &&
        : >"$checkout/stamp"
}

take_repo_back() {
    if [ "$repo" = /workspace ]; then find "$repo" -user "$runner" -prune -exec rm -rf {} +; return; fi
    move_listed "$repo" "$originals" && rm -rf "$repo" && mv "$originals" "$repo"
}

# move_listed FROM TO
move_listed() {
    while IFS= read -r path; do
        mv -T "$1/$path" "$2/$path" || return
    done <"$control/moved"
}

# A signal to -1 reaches all of a user's processes at once, so none can fork away from it.
stop() {
    as "$1" sh -c 'kill -9 -1' 2>/dev/null
}

has_entries() {
    for folder; do
        for entry in "$folder"/* "$folder"/.[!.]* "$folder"/..?*; do
            if [ -e "$entry" ] || [ -L "$entry" ]; then return 0; fi
        done
    done
    return 1
}

empty() {
    has_entries "$@" || return 0
    find "$@" -mindepth 1 -delete 2>/dev/null || find "$@" -mindepth 1 -maxdepth 1 -exec rm -rf {} +
}

after_test() {
    # In /out, only links and pipes go: left as a report, one would mislead or block whoever reads it.
    find /tmp $home /dev/shm /dev/mqueue /out -mindepth 1 \
        -path '/out/*' \( ! -type f ! -type d -exec rm -f {} + -o ! -perm -444 -exec chmod a+rX {} + -o -true \) \
        -o -user "$runner" -prune -exec rm -rf {} +
    for kind in shm msg sem; do
        if { read -r _ && read -r _; } <"/proc/sysvipc/$kind"; then as "$runner" ipcrm --all; fi
    done
} 2>/dev/null

# start USER FOLDER COMMAND [NAME=VALUE]...
start() {
    job_user=$1 folder=$2 command=$3
    shift 3
    : >"$control/status"
    (
        {
            (
                # When memory runs out, the kernel must pick this and not the supervisor.
                echo 1000 >/proc/self/oom_score_adj
                ulimit -c 0
                cd "$folder" || exit 125
                if [ "$job_user" = "$runner" ]; then
                    ulimit -p "$processes" 2>/dev/null || ulimit -u "$processes"
                    set -- HOME=$home USER=tester LOGNAME=tester TMPDIR=/tmp "$@"
                else
                    set -- HOME=/xrepotest/cache/home USER=builder LOGNAME=builder TMPDIR=/xrepotest/cache/tmp "$@"
                fi
                as "$job_user" nice -n $lead env -u LC_ALL $image_locale "$@" sh -c "$command"
            )
            echo $? >"$control/exit"
            stop "$job_user"
        } 2>&1 | {
            head -c "$log_end" >"$control/head"
            tail -c $((log_end + 1)) >"$control/tail"
        }
        if [ "$job_user" = "$runner" ]; then after_test; fi
        read -r status <"$control/exit"
        echo "$status" >"$control/status"
        echo 1<>"$control/ended"
    ) </dev/null >/dev/null 2>&1 &
}

# await SECONDS: print the job's exit status and its log, once it has ended.
await() {
    while [ ! -s "$control/status" ]; do
        timeout "$1" head -c 1 >/dev/null || return 1
    done 0<>"$control/ended"
    wait
    read -r status <"$control/status" && echo "$status" && cat "$control/head" "$control/tail"
}

thread_times() {
    for file in /proc/[0-9]*/task/*/schedstat; do
        if [ "$file" != /proc/1/task/1/schedstat ] && read -r times <"$file"; then echo "$file $times"; fi
    done 2>/dev/null
    return 0
}

# Each reply ends with a mark that the request chose, so that no content can imitate its end.
while read -r mark request; do
    eval "$request" 2>&1
    printf '%s%03d' "$mark" $?
done
