require "hashie"

RSpec.describe Hashie::Rash, "#fetch" do
  subject(:rash) { described_class.new(/^a/ => "first", /z$/ => "last") }

  it "gives the first match" do
    expect(rash.fetch("abuzz")).to eq("first")
    expect(rash.fetch("quiz", "unused")).to eq("last")
  end

  it "prefers a block to a default" do
    expect(rash.fetch("m", "default")).to eq("default")
    expect(rash.fetch("m", "default") { |key| key * 2 }).to eq("mm")
  end

  it "raises where there is neither" do
    expect { rash.fetch("m") }.to raise_error(KeyError, 'key not found: "m"')
  end

  it "takes one or two arguments" do
    expect { rash.fetch }.to raise_error(ArgumentError, "Expected 1-2 arguments, got 0")
    expect { rash.fetch("a", 2, 3) }.to raise_error(ArgumentError, "Expected 1-2 arguments, got 3")
  end
end
