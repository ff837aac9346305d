#nullable enable
namespace Playsync
{
    /// <summary>
    /// What the node says of this editor's part in a play. It is kept through reloads, since
    /// <c>Awake</c> runs before the node has answered the new script domain.
    /// </summary>
    internal sealed class Setup
    {
        private readonly IEditor editor;
        private readonly Preferences preferences;
        private readonly NodeLink link;
        private readonly Kept<string> latest;
        private readonly Kept<string> ofThisPlay;
        private Json? offer;

        public Setup(IEditor editor, Preferences preferences, NodeLink link)
        {
            (this.editor, this.preferences, this.link) = (editor, preferences, link);
            latest = new(editor, "Setup", "{}");
            ofThisPlay = new(editor, "SetupOfThisPlay", "{}");
            offer = Json.Parse(latest.Value).Object("offer");
            Publish();
        }

        /// <summary>The name of the machine whose play this editor may follow.</summary>
        public string? Offer => offer?.String("name");

        /// <param name="setup">The node's notification, or an empty one when there is no node.</param>
        /// <param name="isEditing">Whether no play is under way. A game keeps the part that it began with.</param>
        public void OnSetup(Json setup, bool isEditing)
        {
            var before = offer?.String("node");
            (latest.Value, offer) = (setup.ToString(), setup.Object("offer"));
            if (isEditing && ofThisPlay.Value != latest.Value) UseLatest();
            if (!isEditing) Meeting.Update(setup);
            if (offer == null || offer.String("node") == before) return;
            editor.Print($"Playsync: {Text.Plain(Offer ?? "")} is playing. To follow it, open Tools > Playsync > Session.");
        }

        public void OnPlayRequest(Json play)
        {
            var setup = Json.Parse(latest.Value);
            if (play["players"] != null) (setup["players"], setup["server"]) = (play["players"], play["server"]);
            ofThisPlay.Value = setup.ToString();
            Publish();
        }

        public void UseLatest()
        {
            ofThisPlay.Value = latest.Value;
            Publish();
        }

        /// <summary>Tells game code who it is and where its server is.</summary>
        public void Publish()
        {
            var setup = Json.Parse(ofThisPlay.Value);
            ThisEditor.Become(Identity.Of(editor, preferences, setup.Object("entry")));
            Meeting.Publish(setup);
        }

        /// <param name="answer"><c>once</c>, <c>always</c> or <c>never</c>.</param>
        public void Answer(string answer) =>
            link.Ask("follow", new Json { ["node"] = offer?.String("node"), ["answer"] = answer }, (_, error) =>
            {
                if (error != null) editor.Warn($"Playsync: {Text.Plain(error)}");
            });
    }
}
