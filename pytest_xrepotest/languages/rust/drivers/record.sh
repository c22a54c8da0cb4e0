#!/bin/sh
# Writes down a command: the folder, the environment and the words, each ended by a NUL.
{
    printf '%s\0' "$PWD"
    env -0
    printf '\0'
    printf '%s\0' "$@"
} >"$XREPOTEST_CAPTURE"
