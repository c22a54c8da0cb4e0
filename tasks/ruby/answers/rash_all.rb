require "hashie"

RSpec.describe Hashie::Rash, "#all" do
  subject(:rash) do
    described_class.new(
      "cat" => :exact, "cow" => :other, :calf => :symbol,
      /^ca/ => :prefix, /(\d+) legs/ => ->(match) { match[1].to_i },
      1..5 => :few, 4..9 => :some
    )
  end

  it "gives an exact key alone" do
    expect(rash.all("cat").to_a).to eq([:exact])
  end

  it "gives every pattern that matches a string, and calls what can be called" do
    expect(rash.all("camel with 4 legs").to_a).to eq([:prefix, 4])
    expect(rash.all("hen").to_a).to eq([])
  end

  it "gives every range that covers a number" do
    expect([2, 4.5, 10].map { |number| rash.all(number).to_a }).to eq([[:few], %i[few some], []])
  end

  it "gives the string keys that match a pattern" do
    expect { |block| rash.all(/a/, &block) }.to yield_successive_args(:exact)
  end

  it "moves the pattern with most matches to the front" do
    rash.optimize_every = 2
    rash.all("2 legs").to_a
    expect(rash.all("cart on 3 legs").to_a).to eq([3, :prefix])
  end
end
