#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "parsers/formats/text_parser.h"

namespace topotriage {

using XmlAttributes = std::map<std::string_view, std::string_view>;

// A base for XML formats. It finds documents by their root element, inside other text too, and streams them
// through expat, which loads no DTD and no outside entity. A cut or malformed one gets its typed error here.
class XmlLinesParser : public TextParser {
 public:
  XmlLinesParser(TextContext& context, std::string_view root_element);
  ~XmlLinesParser() override;

  bool read(const Line& line) final;
  void finish() final;

 protected:
  virtual void on_start(std::string_view element, const XmlAttributes& attributes, const Line& line) = 0;

  // `text` is the element's own trimmed text, if it has no children.
  virtual void on_end(std::string_view element, std::string_view text, const Line& line) = 0;

  // Called after each document, also one that was cut short and left elements open.
  virtual void on_document_end() {}

  TextContext& context() { return context_; }

 private:
  struct Document;

  void feed(const Line& line);
  void close_document();

  TextContext& context_;
  std::string opening_tag_;
  std::unique_ptr<Document> document_;
};

}  // namespace topotriage
