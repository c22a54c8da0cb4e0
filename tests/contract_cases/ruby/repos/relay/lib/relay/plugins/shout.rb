attr_reader :last

def call(words)
  return "" if words.size < 2

  @last = words.upcase + "!"
end
