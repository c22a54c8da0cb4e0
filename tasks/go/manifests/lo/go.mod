// Only the files that need no other module are taken, so nothing is required.
module github.com/samber/lo

go 1.18
