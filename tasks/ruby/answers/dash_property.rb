require "hashie"

RSpec.describe Hashie::Dash, ".property" do
  let(:model) { Class.new(described_class) }

  it "defines a reader and a writer" do
    model.property :colour
    record = model.new
    record.colour = "teal"
    expect(record.colour).to eq("teal")
    expect(model.properties.to_a).to eq([:colour])
    expect(model.defaults).to eq({})
    expect(model.required_properties).to eq({})
  end

  it "keeps a default until the property is declared without one" do
    model.property :size, default: 3
    expect(model.defaults).to eq(size: 3)
    model.property :size
    expect(model.defaults).to eq({})
  end

  it "reaches subclasses that already exist" do
    child = Class.new(model)
    model.property :size, default: 3
    expect(child.new.size).to eq(3)
  end

  it "records required properties with their messages" do
    stub_const("Parcel", model)
    model.property :to, required: true
    model.property :from, required: :insured?, message: "is needed"
    expect(model.required_properties).to eq(
      to: { condition: true, message: "is required for Parcel." },
      from: { condition: :insured?, message: "is needed" }
    )
  end

  it "refuses a message on an optional property" do
    expect { model.property :note, message: "is needed" }.to raise_error(ArgumentError, /with :required option/)
  end
end
