using Test
using Shop

@test receipt(1000) == "total 900"
@test receipt(10) == "total 10"
