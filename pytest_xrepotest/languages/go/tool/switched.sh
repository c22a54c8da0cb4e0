exec sh "${0%/*}/compile.sh"
