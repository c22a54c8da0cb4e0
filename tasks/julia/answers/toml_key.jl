using Test
using TOML

@testset "printkey" begin
    key(parts...) = sprint(TOML.Internals.Printer.printkey, String[parts...])
    @test key("name") == "name"
    @test key("server", "x", "port") == "server.x.port"
    @test key("") == "\"\""
    @test key("two words", "tab\t") == "\"two words\".\"tab\\t\""
    @test key() == ""
end
