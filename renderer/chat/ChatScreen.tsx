import { useState, type ReactElement } from 'react';
import { warmUpMarkdown } from '../markdown/Markdown';
import { useMenuCommand } from '../shared/menu-commands';
import { useRoute } from '../shared/navigation';
import { showChat } from './actions';
import './chat.css';
import { ConversationList } from './ConversationList';
import { useDraftLoaded } from './drafts';
import { NewChat } from './NewChat';
import { OpenChat } from './OpenChat';

requestIdleCallback(warmUpMarkdown);

export function ChatScreen(): ReactElement {
  const chat = useRoute(({ id }) => (id ? Number(id) : null));
  const [match, setMatch] = useState<{ chat: number; turn: number | undefined }>();
  const wanted = match?.chat === chat ? match.turn : undefined;
  const ready = useDraftLoaded(chat);
  useMenuCommand('new-chat', () => showChat(null));

  return (
    <div className="chat">
      <ConversationList
        selected={chat}
        onSelect={(selected, turn) => {
          setMatch({ chat: selected, turn });
          showChat(selected);
        }}
      />
      {ready && chat === null && <NewChat />}
      {ready && chat !== null && (
        <OpenChat
          key={`${chat} ${wanted}`}
          chat={chat}
          wanted={wanted}
          onLeaveMatch={() => setMatch(undefined)}
        />
      )}
    </div>
  );
}
