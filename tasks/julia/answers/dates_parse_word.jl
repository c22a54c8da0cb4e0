using Test
using Dates

@testset "tryparsenext_word" begin
    word(text, from, limit=0) = Dates.tryparsenext_word(text, from, lastindex(text), Dates.ENGLISH, limit)
    @test word("March 3", 1) == ("March", 6)
    @test word("3 May", 3) == ("May", 6)
    @test word("September", 1, 3) == ("Sep", 4)
    @test word("September", 1, 1) == ("S", 2)
    @test word("März", 1) == ("März", 6)
    @test word("2024", 1) === nothing
end
