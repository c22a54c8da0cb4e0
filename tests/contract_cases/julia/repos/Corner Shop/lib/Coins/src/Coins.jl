module Coins

export coin_count

function coin_count(pence)
    return pence ÷ 10 + pence % 10
end

end
