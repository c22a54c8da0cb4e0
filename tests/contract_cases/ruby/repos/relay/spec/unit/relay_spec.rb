require_relative "../spec_helper"

RSpec.describe Relay do
  include_context "a long telegram"

  it_behaves_like "a tariff"

  [1, 2].each do |words|
    it("carries #{words} for nothing") { expect(Relay.fee(words)).to be_free }
  end

  it "is wrong about the fee" do
    expect(Relay.fee(words_in(telegram))).to eq(1)
  end

  it("has a banner") { expect("#{Relay.banner}\n").to eq(<<~TEXT) }
    relay 1.2.0
  TEXT
end
