// Command abigen prints package abi's types and operations as TypeScript. The
// npm package is built from its output, so the two cannot drift apart.
//
//	go run ./wasm/js/abigen abi
package main

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"log"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strconv"
	"strings"

	"github.com/solconnect/solconnect/abi"
)

// signature is how the comment after an Op constant starts.
var signature = regexp.MustCompile(`^(\w+) -> (\w+)`)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: abigen DIRECTORY")
	}
	paths, err := filepath.Glob(filepath.Join(os.Args[1], "*.go"))
	if err != nil || len(paths) == 0 {
		log.Fatalf("no Go files in %s", os.Args[1])
	}
	fmt.Print("// Generated from package abi by abigen. Do not edit.\n\n")
	fmt.Printf("export const major = %d, minor = %d, maxBodyBytes = %d, maxRESTErrorBytes = %d, maxTokenReplyBytes = %d;\n\n",
		abi.Major, abi.Minor, abi.MaxBodyBytes, abi.MaxRESTErrorBytes, abi.MaxTokenReplyBytes)
	fmt.Print("/** A 64-bit integer. One past Number.MAX_SAFE_INTEGER arrives as a bigint, never rounded. */\nexport type Int64 = number;\n")

	var keys []string
	for field := range reflect.TypeFor[abi.Message]().Fields() {
		keys = append(keys, strconv.Quote(strings.TrimSuffix(field.Tag.Get("json"), ",omitempty")))
	}
	fmt.Printf("\nexport const messageKeys: readonly string[] = [%s];\n", strings.Join(keys, ", "))

	var operations strings.Builder
	for _, path := range paths {
		if strings.HasSuffix(path, "_gen.go") || strings.HasSuffix(path, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments)
		if err != nil {
			log.Fatal(err)
		}
		for _, decl := range file.Decls {
			if decl, ok := decl.(*ast.GenDecl); ok {
				for _, spec := range decl.Specs {
					switch spec := spec.(type) {
					case *ast.TypeSpec:
						printType(spec, decl.Doc)
					case *ast.ValueSpec:
						operations.WriteString(operation(spec))
					}
				}
			}
		}
	}
	fmt.Printf("\n/** Every operation of the core, by name. */\nexport interface Operations {\n%s}\n", &operations)
}

func operation(spec *ast.ValueSpec) string {
	name := spec.Names[0].Name
	if rest, ok := strings.CutPrefix(name, "Op"); !ok || !token.IsExported(rest) {
		return ""
	}
	m := signature.FindStringSubmatch(spec.Comment.Text())
	if m == nil {
		log.Fatalf("abi.%s needs a comment such as // ArgumentType -> ResultType", name)
	}
	return fmt.Sprintf("  %s: { args: %s; result: %s };\n", types.ExprString(spec.Values[0]), m[1], m[2])
}

func printType(spec *ast.TypeSpec, doc *ast.CommentGroup) {
	if !spec.Name.IsExported() {
		return
	}
	fmt.Printf("\n%s", comment("", doc))
	record, ok := spec.Type.(*ast.StructType)
	if !ok {
		fmt.Printf("export type %s = %s;\n", spec.Name, typeScript(spec.Type))
		return
	}
	fmt.Printf("export interface %s {\n", spec.Name)
	for _, field := range record.Fields.List {
		if field.Tag == nil {
			log.Fatalf("a field of abi.%s has no json tag", spec.Name)
		}
		key, omitted := strings.CutSuffix(reflect.StructTag(strings.Trim(field.Tag.Value, "`")).Get("json"), ",omitempty")
		kind := typeScript(field.Type)
		if omitted {
			key += "?"
		} else if _, pointer := field.Type.(*ast.StarExpr); pointer {
			kind += " | null"
		}
		fmt.Printf("%s  %s: %s;\n", comment("  ", field.Doc), key, kind)
	}
	fmt.Println("}")
}

func typeScript(e ast.Expr) string {
	switch types.ExprString(e) {
	case "[]byte":
		return "Uint8Array"
	case "bool":
		return "boolean"
	case "int", "float64":
		return "number"
	case "int64":
		return "Int64"
	}
	switch e := e.(type) {
	case *ast.StarExpr:
		return typeScript(e.X)
	case *ast.ArrayType:
		return typeScript(e.Elt) + "[]"
	}
	return types.ExprString(e) // string, a type of package abi, or something that tsc refuses
}

func comment(indent string, doc *ast.CommentGroup) string {
	if doc == nil {
		return ""
	}
	return fmt.Sprintf("%s/** %s */\n", indent, strings.ReplaceAll(strings.Join(strings.Fields(doc.Text()), " "), "*/", "*\\/"))
}
