require "hashie"
require "hashie/extensions/ruby_version"

RSpec.describe Hashie::Extensions::RubyVersion, "#<=>" do
  [
    ["3.1.4", "3.1.4", 0],
    ["3.1", "3.1.0", 0],
    ["3.1.0", "3.1", 0],
    ["2.9", "3.0", -1],
    ["3.10", "3.9", 1],
    ["3.1", "3.1.1", -1],
    ["3.1.1", "3.1", 1],
    ["3.2.rc", "3.2.0", -1],
    ["3.2.0", "3.2.rc", 1],
    ["3.2.rc", "3.2.preview", 1],
    ["3.2.preview", "3.2.rc", -1]
  ].each do |left, right, order|
    it "orders #{left} and #{right} as #{order}" do
      expect(described_class.new(left) <=> described_class.new(right)).to eq(order)
    end
  end
end
