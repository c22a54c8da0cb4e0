Gem::Specification.new do |spec|
  spec.name = "public_suffix"
  spec.version = "6.0.1"
  spec.summary = "public_suffix, laid out for testing"
  spec.authors = ["The public_suffix authors"]
  spec.files = Dir["lib/**/*.rb"]
end
