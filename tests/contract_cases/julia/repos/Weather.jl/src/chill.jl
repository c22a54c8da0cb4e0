"How cold it feels, in whole degrees."
function chill(degrees, wind=0; wet=false)
    felt = degrees - wind ÷ 5
    if wet && felt < 10
        felt -= 3
    end
    return max(felt, -40)
end

"A caller that inlines it, and has been compiled by the time that the package is loaded."
chill_at_sea(degrees) = chill(degrees, 30; wet=true)
precompile(chill_at_sea, (Int,))
