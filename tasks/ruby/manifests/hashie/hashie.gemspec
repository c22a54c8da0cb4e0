Gem::Specification.new do |spec|
  spec.name = "hashie"
  spec.version = "5.0.0"
  spec.summary = "hashie, laid out for testing"
  spec.authors = ["The hashie authors"]
  spec.files = Dir["lib/**/*.rb"]
end
