require "hashie"

RSpec.describe Hashie::Clash, "#merge_store" do
  subject(:clash) { described_class.new(where: { city: "Oslo" }, limit: 1) }

  it "stores one value under a symbol and returns itself" do
    expect(clash.merge_store("limit", 5)).to be(clash)
    expect(clash[:limit]).to eq(5)
  end

  it "stores several values as an array" do
    expect(clash.merge_store(:order, :name, :age)[:order]).to eq(%i[name age])
  end

  it "merges a hash into a hash" do
    expect(clash.merge_store(:where, { age: 3 })[:where]).to eq(city: "Oslo", age: 3)
  end

  it "replaces where only one side is a hash" do
    expect(clash.merge_store(:where, 7).merge_store(:limit, { to: 2 })).to eq(where: 7, limit: { to: 2 })
  end
end
