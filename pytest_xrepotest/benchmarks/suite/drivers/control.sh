#!/bin/sh
# A suite of one test: the tool starts. A shell gives 126 or 127 for a program that it cannot load.
timeout 5 ./executable --help </dev/null
case $? in 126 | 127) fault='<failure message="the program cannot be loaded"/>' ;; *) fault= ;; esac
echo "<testsuite><testcase name=\"starts\">$fault</testcase></testsuite>" >eval/results.xml
