// Stand-ins for uGUI and TextMesh Pro. Every graphic is a square of 20 around its position. See ../UnityEngine.cs.
using System;
using System.Collections.Generic;
using System.Linq;
using UnityEngine;
using UnityEngine.Events;
using UnityEngine.EventSystems;
using UnityEngine.UI;

namespace UnityEngine.EventSystems
{
    public interface IEventSystemHandler { }

    public interface ISelectHandler : IEventSystemHandler { }

    public interface IPointerEnterHandler : IEventSystemHandler { }

    public interface IPointerExitHandler : IEventSystemHandler { }

    public interface IPointerDownHandler : IEventSystemHandler { }

    public interface IPointerUpHandler : IEventSystemHandler { }

    public interface IPointerClickHandler : IEventSystemHandler { }

    public abstract class UIBehaviour : MonoBehaviour { }

    public struct RaycastResult
    {
        public GameObject gameObject { get; set; }
    }

    public class BaseEventData { }

    public class PointerEventData : BaseEventData
    {
        public PointerEventData(EventSystem eventSystem) { }

        public Vector2 position { get; set; }
        public Vector2 pressPosition { get; set; }
        public int clickCount { get; set; }
        public RaycastResult pointerCurrentRaycast { get; set; }
        public RaycastResult pointerPressRaycast { get; set; }
        public GameObject? pointerPress { get; set; }
    }

    public class EventSystem : UIBehaviour
    {
        public static EventSystem current { get; set; } = null!;

        public GameObject? currentSelectedGameObject { get; private set; }

        public void SetSelectedGameObject(GameObject? selected, BaseEventData? pointer) => currentSelectedGameObject = selected;

        // What was made last is on top. Batch mode draws nothing, so nothing is hit.
        public void RaycastAll(PointerEventData eventData, List<RaycastResult> raycastResults) => raycastResults.AddRange(
            from graphic in Resources.FindObjectsOfTypeAll<Graphic>().Reverse()
            where graphic.gameObject.activeInHierarchy && !Application.isBatchMode
            let place = graphic.transform.position
            where place.x >= 0 && Math.Abs(place.x - eventData.position.x) <= 10 && Math.Abs(place.y - eventData.position.y) <= 10
            select new RaycastResult { gameObject = graphic.gameObject });
    }

    public static class ExecuteEvents
    {
        public delegate void EventFunction<T1>(T1 handler, BaseEventData eventData);

        public static EventFunction<IPointerEnterHandler> pointerEnterHandler { get => (_, _) => { }; }
        public static EventFunction<IPointerExitHandler> pointerExitHandler { get => (_, _) => { }; }
        public static EventFunction<IPointerUpHandler> pointerUpHandler { get => (_, _) => { }; }
        public static EventFunction<IPointerClickHandler> pointerClickHandler { get => (handler, _) => ((Selectable)handler).Click(); }

        public static EventFunction<IPointerDownHandler> pointerDownHandler
        {
            get => (handler, data) => EventSystem.current.SetSelectedGameObject(((Selectable)handler).gameObject, data);
        }

        public static bool Execute<T>(GameObject? target, BaseEventData eventData, EventFunction<T> functor)
        {
            if (target == null || !target.TryGetComponent<T>(out var handler)) return false;
            functor(handler, eventData);
            return true;
        }

        public static GameObject? ExecuteHierarchy<T>(GameObject root, BaseEventData eventData, EventFunction<T> callbackFunction)
        {
            var handler = GetEventHandler<T>(root);
            Execute(handler, eventData, callbackFunction);
            return handler;
        }

        public static GameObject? GetEventHandler<T>(GameObject? root) =>
            root == null || root.TryGetComponent<T>(out _) ? root : GetEventHandler<T>(root.transform.parent?.gameObject);
    }
}

namespace UnityEngine.UI
{
    public abstract class Graphic : UIBehaviour { }

    public abstract class MaskableGraphic : Graphic { }

    public class Image : MaskableGraphic { }

    public class Text : MaskableGraphic
    {
        public string text { get; set; } = "";
        public bool supportRichText { get => true; }
    }

    public class Selectable : UIBehaviour, IPointerDownHandler, IPointerUpHandler, ISelectHandler
    {
        internal Action OnClick = () => { };

        public bool interactable { get; set; } = true;

        public bool IsInteractable() => interactable;

        internal virtual void Click() => OnClick();
    }

    public class Button : Selectable, IPointerClickHandler { }

    public class InputField : Selectable, IPointerClickHandler
    {
        internal readonly Line Line = new();

        internal override void Click() => Line.Activate();

        public enum InputType { Standard, Password }

        public enum LineType { SingleLine, MultiLineNewline }

        public class SubmitEvent : UnityEvent<string> { }

        public string text { get => Line.Text; }
        public Graphic? placeholder { get; set; }
        public InputType inputType { get; set; }
        public LineType lineType { get; set; }
        public bool readOnly { get; set; }
        public SubmitEvent onSubmit { get; } = new();

        public void ProcessEvent(Event e) => Line.Press(e);
        public void ForceLabelUpdate() { }
        public void DeactivateInputField() { }
    }

    /// <summary>A field's text. A click selects all of it, late in that frame.</summary>
    internal sealed class Line
    {
        internal string Text = "";
        private bool isSelected;
        private int? activatedOn;

        internal void Activate() => activatedOn = Time.frameCount;

        internal void Press(Event key)
        {
            if (activatedOn < Time.frameCount) (isSelected, activatedOn) = (true, null);
            var rest = isSelected ? "" : Text;
            isSelected = key.keyCode == KeyCode.A && key.modifiers == EventModifiers.Control;
            if (key.keyCode == KeyCode.Backspace) Text = rest[..Math.Max(0, rest.Length - 1)];
            else if (key.character != 0) Text = rest + key.character;
        }
    }
}

namespace TMPro
{
    public abstract class TMP_Text : MaskableGraphic
    {
        public string text { get; set; } = "";
        public bool richText { get => true; }
    }

    public class TextMeshProUGUI : TMP_Text { }

    public class TMP_InputField : Selectable, IPointerClickHandler
    {
        internal readonly Line Line = new();

        internal override void Click() => Line.Activate();

        public enum InputType { Standard, Password }

        public enum LineType { SingleLine, MultiLineNewline }

        public class SubmitEvent : UnityEvent<string> { }

        public string text { get => Line.Text; }
        public Graphic? placeholder { get; set; }
        public InputType inputType { get; set; }
        public LineType lineType { get; set; }
        public bool readOnly { get; set; }
        public SubmitEvent onSubmit { get; } = new();

        public void ProcessEvent(Event e) => Line.Press(e);
        public void ForceLabelUpdate() { }
        public void DeactivateInputField(bool clearSelection = false) { }
    }
}
