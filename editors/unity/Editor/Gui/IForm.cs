#nullable enable
namespace Playsync
{
    /// <summary>The controls of a page or a window. Each returns its value after the user's edit.</summary>
    internal interface IForm
    {
        bool Toggle(string label, string tip, bool value);
        string Text(string label, string tip, string value);
        void Note(string text, bool isWarning);
        void Heading(string text);

        /// <summary>A line of plain text. Returns whether it was clicked.</summary>
        bool Line(string text, bool isDim);

        /// <summary>A row of buttons. Returns the index of the one that was pressed, or -1.</summary>
        int Buttons(string[] labels);
    }
}
