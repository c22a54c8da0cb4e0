require "hashie"

RSpec.describe Hashie::Dash, "#update_attributes!" do
  let(:model) do
    Class.new(described_class) do
      property :name
      property :tags, default: %w[new]
      property :code, default: -> { 7 }
      property :title, default: ->(record) { "Dr #{record.name}" }
    end
  end
  let(:record) { model.new(name: "Ito", tags: %w[old], code: 1, title: "Ms") }

  it "sets what it is given and keeps the rest" do
    record.update_attributes!(name: "Roy", code: false)
    expect(record).to eq(name: "Roy", tags: %w[old], code: false, title: "Ms")
  end

  it "puts defaults in the place of nil" do
    record.update_attributes!(tags: nil, code: nil, title: nil)
    expect(record).to eq(name: "Ito", tags: %w[new], code: 7, title: "Dr Ito")
    expect(record.tags).not_to be(model.defaults[:tags])
  end

  it "shares a default that cannot be copied" do
    unique = Class.new { def dup = raise(TypeError) }.new
    model.property :owner, default: unique
    record.update_attributes!(owner: nil)
    expect(record.owner).to be(unique)
  end

  it "checks required properties" do
    record
    model.property :email, required: true, message: "is missing"
    expect { record.update_attributes!(name: "Roy") }.to raise_error(ArgumentError, "The property 'email' is missing")
  end
end
