Gem::Specification.new do |spec|
  spec.name = "text"
  spec.version = "1.3.1"
  spec.summary = "text, laid out for testing"
  spec.authors = ["The text authors"]
  spec.files = Dir["lib/**/*.rb"]
end
