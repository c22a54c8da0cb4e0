# checkout.sh ORIGINALS REPO: copies in all that the test's folder does not hold yet.
# Status 1 also comes from folders that are not ours, whose times cannot be set.
errors=$(LC_ALL=C cp -an "$1/." "$2" 2>&1)
case $?:$errors in
*"No space left"* | *"Cannot allocate"* | [!01]:* | ???:*) echo "$errors" | tail -n 3 && exit 1 ;;
esac
