module ShopDatesExt

using Dates
using Shop

function Shop.receipt(day::Date)
    return dayofweek(day) == 7 ? "closed" : "open"
end

end
