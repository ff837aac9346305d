#nullable enable
namespace Playsync
{
    /// <summary>
    /// Answers the node's requests. Whatever takes time is only noted here, in values that survive
    /// a reload, so that a request is either answered and carried out, or left for the node to repeat.
    /// </summary>
    internal sealed class Commands
    {
        private const long MaxStepFrames = 100_000;

        private readonly PlayMode play;
        private readonly Quitter quitter;
        private readonly Setup setup;

        public Commands(PlayMode play, Quitter quitter, Setup setup) =>
            (this.play, this.quitter, this.setup) = (play, quitter, setup);

        /// <summary>Returns whether the request was one after which the node expects a state.</summary>
        public bool Handle(Request request)
        {
            var parameters = request.Parameters;
            switch (request.Method)
            {
                case "ping":
                    request.Accept();
                    return false;
                case "quit":
                    quitter.Quit(request);
                    return false;
                case "play" when quitter.IsUnderWay:
                    request.Refuse("the editor is quitting");
                    return false;
                case "play":
                    if (!play.IsLive) setup.OnPlayRequest(parameters);
                    play.Play(parameters.Flag("hold"));
                    break;
                case "halt":
                    play.Halt();
                    break;
                case "stop":
                    play.Stop();
                    break;
                case "resume" when play.State is not (PlayState.Editing or PlayState.Exiting):
                    play.Resume();
                    break;
                case "resume":
                case "pause" or "step" when !play.IsLive:
                    request.Refuse("the editor is not in Play");
                    return false;
                case "pause":
                    var frame = parameters.Count("frame") ?? 0;
                    play.Pause.PauseAt(frame - play.Frame <= MaxStepFrames ? frame : 0);
                    break;
                case "step":
                    var (frames, to) = (parameters.Count("frames"), parameters.Count("to"));
                    if ((to - play.Frame ?? frames) is not <= MaxStepFrames)
                    {
                        request.Refuse($"a step takes 0 to {MaxStepFrames} frames", Request.InvalidParameters);
                        return false;
                    }
                    play.Pause.Step(frames ?? 0, to);
                    break;
                default:
                    request.RefuseMethod();
                    return false;
            }
            request.Accept();
            return true;
        }
    }
}
