module Relay
  class Line
  end
end
