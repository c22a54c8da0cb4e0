raku() = Firing(900)

function test_too_hot()
    @test cone(1400) == 0
end

@testset "cones" begin
    @testset "glaze" begin
        check_cone(glaze(), 12)
    end
    @testset "too hot" begin
        test_too_hot()
    end
    @testset "warmer" begin
        @test warmer(raku().degrees) == parse(Int, readline("data/degrees.txt")) + 1
    end
end
