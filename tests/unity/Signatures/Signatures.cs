using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Text.RegularExpressions;
using Microsoft.CodeAnalysis;
using Microsoft.CodeAnalysis.CSharp;
using Microsoft.CodeAnalysis.CSharp.Syntax;

/// <summary>
/// Checks that Unity's reference source has every public declaration of the stand-ins, and that
/// none is obsolete there. Both sides are only parsed, and reduced to one line a fact.
/// </summary>
internal static class Signatures
{
    /// <summary>The one internal member that the package calls, by reflection.</summary>
    private const string Reflected = "SignalTick";

    private static int Main(string[] folders)
    {
        var ours = Sources(folders[0]).SelectMany(Facts).ToList();
        var names = ours.Select(fact => fact.Split(' ')[0].Split('.').Last()).Distinct();
        var relevant = new Regex($@"\b(class|struct|enum|interface) ({string.Join("|", names)})\b");
        var theirs = Sources(folders[1]).Where(source => relevant.IsMatch(source)).SelectMany(Facts).ToHashSet();
        var missing = ours.Where(fact => !theirs.Contains(fact)).ToList();
        missing.ForEach(fact => Console.WriteLine($"not in Unity: {fact}"));
        Console.WriteLine($"{ours.Count - missing.Count} of {ours.Count} declarations match");
        return missing.Count == 0 && ours.Count > 0 ? 0 : 1;
    }

    private static IEnumerable<string> Sources(string folder) =>
        Directory.EnumerateFiles(folder, "*.cs", SearchOption.AllDirectories).Select(File.ReadAllText);

    private static IEnumerable<string> Facts(string source) =>
        from member in CSharpSyntaxTree
            .ParseText(source, new CSharpParseOptions(preprocessorSymbols: new[] { "UNITY_EDITOR" }))
            .GetRoot()
            .DescendantNodes()
            .OfType<MemberDeclarationSyntax>()
        where IsUsable(member)
        from fact in Describe(member)
        select $"{Owner(member)} {(member is not BaseTypeDeclarationSyntax && Has(member, "static") ? "static " : "")}{fact}";

    private static bool IsUsable(MemberDeclarationSyntax member) =>
        !member.AttributeLists.Any(list => list.Attributes.Any(a => a.Name.ToString().Contains("Obsolete")))
        && (Has(member, "public")
            || member is EnumMemberDeclarationSyntax
            || member is MethodDeclarationSyntax { Identifier: { Text: Reflected } });

    private static bool Has(MemberDeclarationSyntax member, string modifier) =>
        member.Modifiers.Any(token => token.Text == modifier);

    private static string Owner(SyntaxNode member) => string.Join(".", member.AncestorsAndSelf()
        .Select(node => (node as BaseTypeDeclarationSyntax)?.Identifier.Text
            ?? (node as BaseNamespaceDeclarationSyntax)?.Name.ToString())
        .Where(name => name != null)
        .Reverse());

    private static IEnumerable<string> Describe(MemberDeclarationSyntax member) => member switch
    {
        EnumDeclarationSyntax => new[] { "enum" },
        EnumMemberDeclarationSyntax value => new[] { value.Identifier.Text },
        // Unity's collections are lists, of which the stand-ins have only the enumeration.
        TypeDeclarationSyntax type => (type.BaseList?.Types ?? default)
            .Select(parent => ": " + Name(parent.Type).Replace("IList<", "IEnumerable<"))
            .Append(type.Keyword.Text),
        DelegateDeclarationSyntax d => new[] { $"delegate {Name(d.ReturnType)} {d.Identifier}({List(d.ParameterList)})" },
        ConstructorDeclarationSyntax c => new[] { $"new({List(c.ParameterList)})" },
        MethodDeclarationSyntax m =>
            new[] { $"{Name(m.ReturnType)} {m.Identifier.Text}{m.TypeParameterList}({List(m.ParameterList)})" },
        EventDeclarationSyntax e => new[] { $"event {Name(e.Type)} {e.Identifier.Text}" },
        BaseFieldDeclarationSyntax field => field.Declaration.Variables.Select(variable =>
            $"{(field is EventFieldDeclarationSyntax ? "event " : "")}{Name(field.Declaration.Type)} {variable.Identifier.Text}"),
        PropertyDeclarationSyntax p => (p.AccessorList?.Accessors.Where(a => a.Modifiers.All(token => token.Text == "readonly")).Select(a => a.Keyword.Text)
            ?? new[] { "get" }).Select(accessor => $"{Name(p.Type)} {p.Identifier.Text} {accessor}"),
        _ => Array.Empty<string>(),
    };

    private static string List(ParameterListSyntax list) => string.Join(", ", list.Parameters.Select(parameter =>
        $"{parameter.Modifiers} {Name(parameter.Type!)}{(parameter.Default == null ? "" : " = …")}".Trim()));

    /// <summary>A type's name without its namespace, blanks or nullability.</summary>
    private static string Name(TypeSyntax type) => Regex.Replace(type.ToString(), @"\w+\.|[?\s]", "");
}
