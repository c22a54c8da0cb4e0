module Pantry
end

require "pantry/units"
require "pantry/jar"
