module KilnPyrometerExt

using Kiln, Pyrometer

function Kiln.cone(reading::Pyrometer.Reading)
    return cone(reading.degrees)
end

end
