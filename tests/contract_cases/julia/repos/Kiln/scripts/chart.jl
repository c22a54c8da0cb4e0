using Charts

function chart(degrees)
    return Charts.bar(degrees)
end
