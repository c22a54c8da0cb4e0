# judge.sh FOCAL_FILE FUNCTION ANSWER REPORT: runs each `test_` function, and writes a word for each thing that happens.
source "$1"
eval "real_$(declare -f "$2")"
eval "$2() { echo entered >>'$4'; real_$2 \"\$@\"; }"
source "$3"
for test in $(compgen -A function test_); do
    if ("$test"); then echo passed; else echo failed; fi >>"$4"
done
echo complete >>"$4"
