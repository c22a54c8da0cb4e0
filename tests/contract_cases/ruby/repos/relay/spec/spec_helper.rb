require "simplecov"
require "relay"
Dir[File.join(__dir__, "support/*.rb")].each { |file| require file }

RSpec.configure do |config|
  config.include Telegrams
  config.after(:suite) { raise "too little is covered" if SimpleCov.result.covered_percent < 99 }
end
