function label(name)
    return uppercase(name)
end
