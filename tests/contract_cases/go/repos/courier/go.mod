module example.com/courier

go 1.14

require example.org/units v1.0.0
