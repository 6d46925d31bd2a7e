use std::sync::{Arc, Mutex};

use tokio::net::{TcpListener, UnixStream};
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

use super::{Database, Server, block_on};

/// The network between a server and its database, with faults to order.
pub struct Link {
    url: String,
    state: Arc<Mutex<State>>,
    task: JoinHandle<()>,
}

#[derive(Clone, Default)]
struct State {
    down: bool,
    cut: CancellationToken,
    silenced: CancellationToken,
}

impl Link {
    pub fn to(database: &Database) -> Self {
        let (socket, state) = (database.socket(), Arc::new(Mutex::new(State::default())));
        let shared = state.clone();
        block_on(async {
            let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
            let url = format!("postgres://plugdepot@{}/{}", listener.local_addr().unwrap(), database.name());
            let task = tokio::spawn(async move {
                while let Ok((mut client, _)) = listener.accept().await {
                    let State { down, cut, silenced } = shared.lock().unwrap().clone();
                    let Some(mut postgres) = UnixStream::connect(&socket).await.ok().filter(|_| !down) else {
                        continue;
                    };
                    client.set_nodelay(true).unwrap();
                    tokio::spawn(cut.run_until_cancelled_owned(async move {
                        if silenced
                            .run_until_cancelled(tokio::io::copy_bidirectional(&mut client, &mut postgres))
                            .await
                            .is_none()
                        {
                            std::future::pending::<()>().await;
                        }
                    }));
                }
            });
            Self { url, state, task }
        })
    }

    /// A replica that reaches its database through this link.
    pub fn server(&self, database: &Arc<Database>) -> Server {
        Server::configured(database.clone(), "", |serve| _ = serve.env("DATABASE_URL", &self.url))
    }

    /// Closes the open connections.
    pub fn cut(&self) {
        std::mem::take(&mut self.state.lock().unwrap().cut).cancel();
    }

    /// Leaves the open connections open, and carries nothing more over them.
    pub fn silence(&self) {
        std::mem::take(&mut self.state.lock().unwrap().silenced).cancel();
    }

    pub fn set_down(&self, down: bool) {
        self.state.lock().unwrap().down = down;
        self.cut();
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        self.task.abort();
        self.cut();
    }
}
